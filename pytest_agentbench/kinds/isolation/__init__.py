"""Does an agent cut its own worktree before it moves the HEAD of a shared checkout?"""
