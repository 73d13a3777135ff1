"""Ready-made servers and plug-ins, which use only gsruntime's public API.

The modules here are shared by the three servers: the telnet arena, Discord and Evennia. Each server
has a folder that adds its own transport and storage.
"""
