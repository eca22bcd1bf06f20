"""The GLSL back end, for Vulkan and OpenGL 4.5.

1. `gather_outputs` joins the stores of an output's components.
2. `outline` finds where the constructs and scopes end.
3. `plan` gives each value its GLSL type, and decides whether it is inlined or named.
4. `backends.coalesce` lets phis share variables with their sources.
5. `flow`, `statements` and `expressions` write the body. They spell most instructions by a template,
   which comes from `forms`, `memory` or `images`.
6. `backend` puts before it the declarations that it has turned out to need.
"""
