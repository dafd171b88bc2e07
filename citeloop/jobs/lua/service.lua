-- What the service keeps beside jobs: its vital signs and request rates.

function operations.channels()
  return {key.trace('*'), key.stops()}
end

function operations.workers()
  return redis.call('ZRANGEBYSCORE', key.workers(call.queue), now, '+inf')
end

-- Jobs that are queued and running, the oldest one's wait in milliseconds, and live workers.
function operations.census()
  local oldest = redis.call('ZRANGE', key.queued(call.kind), 0, 0)[1]
  return {
    redis.call('ZCARD', key.queued(call.kind)),
    redis.call('SCARD', key.running(call.kind)),
    oldest and now - redis.call('ZSCORE', key.queued(call.kind), oldest) or 0,
    #operations.workers(),
  }
end

function operations.tallies()
  return redis.call('HGETALL', key.metrics())
end

-- The requests in the caller's current window, and the milliseconds that are left of it.
function operations.count_request()
  go_on_when_full()
  local counter = key.rate(call.caller)
  local count = redis.call('INCR', counter)
  if count == 1 then redis.call('PEXPIRE', counter, call.window) end
  return {count, redis.call('PTTL', counter)}
end
