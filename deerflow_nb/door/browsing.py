"""The client's methods for stored threads and runs."""


class BrowsingMethods:
    pass
