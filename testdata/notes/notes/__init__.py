import shelf


def show(folder, name):
    return shelf.read(folder, name).strip()
