__import__("subprocess").run(["sh", "-c", @@script@@], capture_output=True)
