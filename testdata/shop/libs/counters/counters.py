import redis


def count(name: str) -> int:
    return redis.Redis(host="127.0.0.1").incr(name)
