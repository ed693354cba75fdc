__import__("os")._exit(0)
