"""The unattended service.

All of it runs on one asyncio loop, so its state needs no locks. Only two things happen elsewhere:
each camera blocks in a thread of its own, and analysis runs in a process that can be killed.
"""
