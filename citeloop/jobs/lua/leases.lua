-- Heartbeats, and the recovery that rides on them. There is no separate process to fail.

-- Workers run a task apart from `call.suspect_after` crashes on. This many end it even so, for a
-- task that takes the whole machine down from there.
local FATAL_CRASHES = 8
local SWEEP_LIMIT = 500

local CRASHED = cjson.encode({
  code = 'worker_crashed',
  message = 'This job crashed its worker again and again, even when it ran apart from the rest. '
    .. "Look for the cause, such as a tool or a lack of memory, in the worker's log.",
})

local function recover(task_id)
  local task = load(key.task(task_id), 'running', 'advanced', 'crashes')
  local crashes = tonumber(task.crashes or 0)
  if task.advanced then
    crashes = math.min(crashes, call.suspect_after)
  elseif task.running then
    crashes = crashes + 1
  end
  if task.running then tally('takeovers', 1) end
  if crashes >= FATAL_CRASHES then return fail_task(task_id, CRASHED) end
  redis.call('HSET', key.task(task_id), 'crashes', crashes)
  unhold(task_id)
  offer(task_id, true)
end

-- Celery pops a message before the task is claimed, and the worker can die in between. The oldest
-- offer is at the list's right end unless it was popped, so this costs little on a long queue.
local function notice_popped(queue)
  for _ = 1, SWEEP_LIMIT do
    local task_id = redis.call('ZRANGE', key.offers(queue), 0, 0)[1]
    if not task_id then return end
    local message = redis.call('HGET', key.task(task_id), 'message')
    if message and redis.call('LPOS', key.celery(queue), message, 'RANK', -1) then return end
    redis.call('ZREM', key.offers(queue), task_id)
    redis.call('ZADD', key.leases(queue), now + call.lease, task_id)
  end
end

-- After a silence, such as a restart of Redis, every lease looks overdue. Healthy workers get the
-- time to renew theirs before any is taken.
local function may_recover(queue)
  local pulse = redis.call('HMGET', key.pulse(queue), 'heard', 'lenient_until')
  local lenient_until = tonumber(pulse[2] or 0)
  if now - tonumber(pulse[1] or 0) > call.lease / 2 then
    lenient_until = now + math.floor(call.lease / 2)
  end
  save(key.pulse(queue), {heard = now, lenient_until = lenient_until})
  redis.call('PEXPIRE', key.pulse(queue), call.lease)
  return now >= lenient_until
end

local function overdue(sorted_set)
  return redis.call('ZRANGEBYSCORE', sorted_set, '-inf', now, 'LIMIT', 0, SWEEP_LIMIT)
end

-- A task that a later version wrote is left to a worker of that version.
local function is_ours(task_id)
  return tonumber(redis.call('HGET', key.task(task_id), 'format') or FORMAT) <= FORMAT
end

local function sweep(queue)
  notice_popped(queue)
  for _, task_id in ipairs(may_recover(queue) and overdue(key.leases(queue)) or {}) do
    if redis.call('EXISTS', key.task(task_id)) == 0 then -- Evicted, or deleted by hand.
      redis.call('ZREM', key.leases(queue), task_id)
    elseif is_ours(task_id) then
      recover(task_id)
    end
  end
  for _, entry in ipairs(overdue(key.expiries())) do
    local listing, member = string.match(entry, '(%S+) (%S+)')
    redis.call('ZREM', key.listing(listing), member)
    redis.call('ZREM', key.expiries(), entry)
  end
end

-- Renews the caller's leases, and returns the holders that have lost theirs.
function operations.beat()
  go_on_when_full()
  local lost = {}
  for holder, task_id in pairs(call.held) do
    if redis.call('HGET', key.task(task_id), 'holder') == holder then
      redis.call('ZADD', key.leases(call.queue), now + call.lease, task_id)
    else
      lost[#lost + 1] = holder
    end
  end
  if call.worker then
    local workers = key.workers(call.queue)
    redis.call('ZREMRANGEBYSCORE', workers, '-inf', now)
    redis.call('ZADD', workers, now + call.lease, call.worker)
    redis.call('PEXPIRE', workers, call.lease)
  end
  sweep(call.queue)
  return lost
end

function operations.retire()
  redis.call('ZREM', key.workers(call.queue), call.worker)
end

-- The process that ran this task apart has died. That convicts the task only if it was alone there.
function operations.crashed_apart()
  local task = held('running', 'advanced')
  if task.running and not task.advanced then
    if call.alone then return fail_task(call.task, CRASHED) end
    redis.call('HINCRBY', key.task(call.task), 'splits', 1)
  end
  unhold(call.task)
  offer(call.task, true)
end
