def is_small_talk(q):
    return False


def relevant(q, e, keys):
    return keys
