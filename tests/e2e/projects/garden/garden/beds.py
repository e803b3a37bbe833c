GAP = 1


def divide(length, parts):
    return length // (parts * GAP)


def spacing(length: int, plants: int) -> int:
    return divide(length, plants)


def area(length: int, width: int) -> int:
    return length * width
