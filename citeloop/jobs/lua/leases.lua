-- Heartbeats, and the recovery that each of them does. There is no separate process to fail.

-- Workers isolate a task from `call.suspect_after` crashes on. This many end it even so, for a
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
  if task.running then add_to_metric('takeovers', 1) end
  if crashes >= FATAL_CRASHES then return fail_task(task_id, CRASHED) end
  redis.call('HSET', key.task(task_id), 'crashes', crashes)
  release(task_id)
  enqueue(task_id, true)
end

-- Celery pops a message before the task is leased, and the worker can die in between. The first
-- ready task is at the list's right end unless it was popped, so this costs little on a long queue.
local function notice_popped(queue)
  for _ = 1, SWEEP_LIMIT do
    local task_id = redis.call('ZRANGE', key.ready_tasks(queue), 0, 0)[1]
    if not task_id then return end
    local message = redis.call('HGET', key.task(task_id), 'message')
    if message and redis.call('LPOS', key.celery(queue), message, 'RANK', -1) then return end
    leave_ready(queue, task_id, true)
    redis.call('ZADD', key.leases(queue), now + call.lease, task_id)
  end
end

-- After a silence, such as a restart of Redis, every lease looks overdue. Healthy workers get the
-- time to renew theirs before any is taken.
local function may_recover(queue)
  local last = redis.call('HMGET', key.last_heartbeat(queue), 'heard', 'lenient_until')
  local lenient_until = tonumber(last[2] or 0)
  if now - tonumber(last[1] or 0) > call.lease / 2 then
    lenient_until = now + math.floor(call.lease / 2)
  end
  save(key.last_heartbeat(queue), {heard = now, lenient_until = lenient_until})
  redis.call('PEXPIRE', key.last_heartbeat(queue), call.lease)
  return now >= lenient_until
end

local function overdue(sorted_set)
  return redis.call('ZRANGEBYSCORE', sorted_set, '-inf', now, 'LIMIT', 0, SWEEP_LIMIT)
end

-- A task that a later version wrote is left to a worker of that version.
local function has_known_format(task_id)
  return tonumber(redis.call('HGET', key.task(task_id), 'format') or FORMAT) <= FORMAT
end

local function sweep(queue)
  notice_popped(queue)
  for _, task_id in ipairs(may_recover(queue) and overdue(key.leases(queue)) or {}) do
    if redis.call('EXISTS', key.task(task_id)) == 0 then -- Evicted, or deleted by hand.
      redis.call('ZREM', key.leases(queue), task_id)
    elseif has_known_format(task_id) then
      recover(task_id)
    end
  end
  for _, entry in ipairs(overdue(key.expiries())) do
    local listing, member = string.match(entry, '(%S+) (%S+)')
    redis.call('ZREM', key.listing(listing), member)
    redis.call('ZREM', key.expiries(), entry)
  end
end

-- Renews the caller's leases, and returns the tokens of those that are lost.
function operations.heartbeat()
  allow_when_full()
  local lost = {}
  for lease_token, task_id in pairs(call.tasks) do
    if redis.call('HGET', key.task(task_id), 'holder') == lease_token then
      redis.call('ZADD', key.leases(call.queue), now + call.lease, task_id)
    else
      lost[#lost + 1] = lease_token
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

function operations.unregister_worker()
  redis.call('ZREM', key.workers(call.queue), call.worker)
end

-- The isolated worker that ran this task has died. The task is to blame only if it was alone there.
function operations.crashed_in_isolation()
  local task = leased_task('running', 'advanced')
  if task.running and not task.advanced then
    if call.alone then return fail_task(call.task, CRASHED) end
    redis.call('HINCRBY', key.task(call.task), 'splits', 1)
  end
  release(call.task)
  enqueue(call.task, true)
end
