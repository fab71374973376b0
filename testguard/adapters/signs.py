"""How product code of one language can know about the tests."""


class Signs:
    pass
