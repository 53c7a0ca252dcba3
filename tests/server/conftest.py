from helpers.scanning import keen_model, samples  # noqa: F401
