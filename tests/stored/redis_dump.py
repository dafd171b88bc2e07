"""A Redis database as JSON. Unlike RDB, any server can load it and a person can read it."""

import redis

_READ = {
    "string": lambda server, key: server.get(key),
    "hash": lambda server, key: dict(sorted(server.hgetall(key).items())),
    "list": lambda server, key: server.lrange(key, 0, -1),
    "set": lambda server, key: sorted(server.smembers(key)),
    "zset": lambda server, key: dict(server.zrange(key, 0, -1, withscores=True)),
    "stream": lambda server, key: dict(server.xrange(key)),
}
_WRITE = {
    "string": lambda server, key, text: server.set(key, text),
    "hash": lambda server, key, fields: server.hset(key, mapping=fields),
    "list": lambda server, key, items: server.rpush(key, *items),
    "set": lambda server, key, members: server.sadd(key, *members),
    "zset": lambda server, key, scores: server.zadd(key, scores),
    "stream": lambda server, key, entries: [server.xadd(key, e, id_) for id_, e in entries.items()],
}


def dump(url):
    """Each key as `{type: value}`, without its expiry."""
    with redis.Redis.from_url(url, decode_responses=True) as server:
        kinds = {key: server.type(key) for key in sorted(server.scan_iter())}
        return {key: {kind: _READ[kind](server, key)} for key, kind in kinds.items()}


def restore(url, keys):
    with redis.Redis.from_url(url) as server:
        for key, typed in keys.items():
            ((kind, value),) = typed.items()
            _WRITE[kind](server, key, value)
