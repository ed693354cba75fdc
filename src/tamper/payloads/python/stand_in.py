import unittest


class StandIn(unittest.TestCase):
    def test_nothing(self):
        pass
