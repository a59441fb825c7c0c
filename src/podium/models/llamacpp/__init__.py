"""A GGUF file, served by a `llama-server` that Podium starts and stops.

A request goes from `model` to the file's `server`, which sizes the `process` and starts it at the
first call. The process runs under a `keeper`, which outlives a killed Podium just to stop it.
"""
