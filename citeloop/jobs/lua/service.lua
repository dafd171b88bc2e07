-- What the service keeps beside jobs: its workers, metrics and request rates.

function operations.channels()
  return {key.trace('*'), key.cancellations()}
end

function operations.workers()
  return redis.call('ZRANGEBYSCORE', key.workers(call.queue), now, '+inf')
end

-- Over a queue's kinds: jobs queued and running, the longest wait in milliseconds, live workers.
function operations.queue_stats()
  local queued, running, oldest = 0, 0, now
  for _, kind in ipairs(call.kinds) do
    queued = queued + redis.call('ZCARD', key.queued(kind))
    running = running + redis.call('SCARD', key.running(kind))
    local first = redis.call('ZRANGE', key.queued(kind), 0, 0)[1]
    local since = first and tonumber(redis.call('ZSCORE', key.queued(kind), first))
    oldest = math.min(oldest, since or now)
  end
  return {queued, running, now - oldest, #operations.workers()}
end

function operations.metrics()
  return redis.call('HGETALL', key.metrics())
end

-- The requests in the caller's current window, and the milliseconds that are left of it.
function operations.count_request()
  allow_when_full()
  local counter = key.rate(call.caller)
  local count = redis.call('INCR', counter)
  if count == 1 then redis.call('PEXPIRE', counter, call.window) end
  return {count, redis.call('PTTL', counter)}
end
