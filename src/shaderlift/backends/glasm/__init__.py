"""From a structured program to NV_gpu_program5 assembly."""
