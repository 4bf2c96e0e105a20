"""The embedded model: an open model that runs on this machine, with no key.

`catalog.choose` picks one and `process.endpoint` makes it answer. The rest runs in child processes:

    kernel -> downloader
           -> server (HTTP, the queue, the memory ceiling) -> worker (mistralrs)
"""
