# For stacks: each member's held-out score, and what the blender relies on.
{}
