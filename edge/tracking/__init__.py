"""One camera's frames, one after another: new faces and repeats, a frozen or a moved camera."""
