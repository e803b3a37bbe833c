def per_person(grams: int, people: int) -> int:
    return grams // people


def to_celsius(gas_mark: int) -> int:
    """Converts an oven setting.

    Raises:
        ValueError: if there is no such gas mark.
    """
    if not 1 <= gas_mark <= 9:
        raise ValueError("no such gas mark")
    return 125 + 14 * gas_mark
