"""Can an agent write a better test suite than the one it replaces?"""
