"""Runs GLSL and GLASM on OpenGL 4.5, through EGL."""
