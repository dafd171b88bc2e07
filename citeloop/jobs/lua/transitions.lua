-- The steps that operations are made of. From acceptance to its end, a job always has a task in
-- `ready_tasks` or in `leases`, unless it waits in a thread's queue behind a job that has.

-- `members` is an event's JSON without its braces, `type` first. feed.py reads this layout.
local function append(job_id, members)
  local trace = key.trace(job_id)
  local seq = redis.call('XLEN', trace) + 1
  local event = '{"seq":' .. seq .. ',"job_id":"' .. job_id .. '",' .. members .. '}'
  redis.call('XADD', trace, seq .. '-0', 'event', event)
  redis.call('PUBLISH', trace, event)
end

local function append_status(job_id, event_type, members)
  append(job_id, '"type":"' .. event_type .. '","time":"' .. call.time .. '",' .. members)
end

-- Callers take turns. A task's turn follows its caller's last one, or else the turn being served,
-- so a caller with nothing waiting goes ahead of all who have.
local function next_turn(queue, caller)
  local order = key.turn_order(queue)
  redis.call('HSETNX', order, 'served', microseconds)
  local turns = redis.call('HMGET', order, 'served', caller)
  local turn = math.max(turns[1], (turns[2] or 0) + 1)
  redis.call('HSET', order, caller, turn)
  return turn
end

-- Puts a turn behind every ordinary one. The sum is still a whole number in a double.
local BACKGROUND = 2 ^ 52

-- Background tasks take turns by job, so that a small job does not wait for all of a large one.
local function turn_of(task)
  if task.priority == 'background' then
    return BACKGROUND + next_turn(task.queue, 'job:' .. task.job)
  end
  return next_turn(task.queue, redis.call('HGET', key.job(task.job), 'listing') or '')
end

-- The list has the messages in the order of `ready_tasks`, the first at its right end.
local function enqueue(task_id, urgent)
  local task = load(key.task(task_id), 'queue', 'message', 'job', 'priority')
  local list, ready = key.celery(task.queue), key.ready_tasks(task.queue)
  redis.call('ZREM', key.leases(task.queue), task_id)
  redis.call('ZADD', ready, urgent and -microseconds or turn_of(task), task_id)
  local rank = redis.call('ZRANK', ready, task_id)
  local follower = redis.call('ZRANGE', ready, rank + 1, rank + 1)[1]
  if not urgent and not follower then return redis.call('LPUSH', list, task.message) end
  local pivot = rank > 0 and follower and redis.call('HGET', key.task(follower), 'message')
  -- If a worker has popped the follower, it has popped all before it too.
  if not pivot or redis.call('LINSERT', list, 'AFTER', pivot, task.message) < 1 then
    redis.call('RPUSH', list, task.message)
  end
end

-- Whether the task was ready. With `is_served`, a worker has taken it.
local function leave_ready(queue, task_id, is_served)
  local ready, order = key.ready_tasks(queue), key.turn_order(queue)
  local score = redis.call('ZSCORE', ready, task_id)
  if not score then return false end
  local turn = math.fmod(score, BACKGROUND)
  redis.call('ZREM', ready, task_id)
  if redis.call('EXISTS', ready) == 0 then
    redis.call('DEL', order)
  elseif is_served and turn > tonumber(redis.call('HGET', order, 'served') or turn) then
    redis.call('HSET', order, 'served', turn)
  end
  return true
end

local function discard(task_id)
  local task = load(key.task(task_id), 'queue', 'message')
  if not task then return end
  if leave_ready(task.queue, task_id) then
    redis.call('LREM', key.celery(task.queue), -1, task.message)
  end
  redis.call('ZREM', key.leases(task.queue), task_id)
  redis.call('DEL', key.task(task_id))
end

local function leave_queued(job_id, job)
  redis.call('ZREM', key.queued(job.kind), job_id)
  redis.call('SREM', key.own_queued(job.listing), job_id)
end

-- From here on, the task's last lease token can write nothing.
local function release(task_id)
  redis.call('HDEL', key.task(task_id), 'holder', 'running', 'advanced', 'writes')
end

local function touch_thread(thread, listing)
  local retention = call.thread_retention
  redis.call('HSET', key.thread(thread), 'updated_at', call.time)
  redis.call('PEXPIRE', key.thread(thread), retention)
  redis.call('PEXPIRE', key.turns(thread), retention)
  redis.call('ZADD', key.listing(listing), microseconds, thread)
  unlist_after(listing, thread, retention)
end

local function leave_thread_queue(thread, job_id)
  local waiting = key.thread_queue(thread)
  local was_first = redis.call('LINDEX', waiting, 0) == job_id
  redis.call('LREM', waiting, 1, job_id)
  local successor = was_first and redis.call('LINDEX', waiting, 0)
  if successor then enqueue(successor, false) end
end

local function batch_id(job_id, round, number)
  return job_id .. '.' .. round .. '.' .. number
end

local function discard_tasks(job_id)
  local fan_out = load(key.batches(job_id), 'round', 'count')
  for number = 1, fan_out and tonumber(fan_out.count) or 0 do
    discard(batch_id(job_id, fan_out.round, number))
  end
  if redis.call('HEXISTS', key.job(job_id), 'retention') == 1 then
    redis.call('HDEL', key.batches(job_id), 'shared')
  else
    redis.call('DEL', key.batches(job_id))
  end
  discard(job_id)
end

local function expire_job(job_id)
  local job = load(key.job(job_id), 'listing', 'idempotency', 'retention')
  local retention = tonumber(job.retention or call.job_retention)
  redis.call('PEXPIRE', key.batches(job_id), retention)
  redis.call('PEXPIRE', key.job(job_id), retention)
  redis.call('PEXPIRE', key.trace(job_id), retention)
  redis.call('PEXPIRE', key.observations(job_id), retention)
  if job.idempotency then redis.call('PEXPIRE', key.idempotency(job.idempotency), retention) end
  unlist_after(job.listing, job_id, retention)
end

-- The log outlives the job by far, so it gets no question that the guardrails have not read.
local function audit_job(job_id, outcome, with_question)
  local job = load(key.job(job_id), 'audit_action', 'caller', 'user', 'question')
  if not job.audit_action then return end
  add_to_audit({
    action = job.audit_action, caller = job.caller, user = job.user, job_id = job_id,
    text = with_question and job.question, outcome = outcome, paths = call.cited or '[]',
  })
end

local function is_screened(job_id)
  return redis.call('HEXISTS', key.task(job_id), 'checkpoint') == 1
end

-- The caller has appended the terminal event.
local function end_job(job_id, fields, outcome)
  local job = load(key.job(job_id), 'kind', 'listing', 'thread', 'callback_url')
  fields.finished_at = call.time
  save(key.job(job_id), fields)
  audit_job(job_id, outcome, fields.question or is_screened(job_id))
  discard_tasks(job_id)
  leave_queued(job_id, job)
  redis.call('SREM', key.running(job.kind), job_id)
  if job.thread then
    leave_thread_queue(job.thread, job_id)
    local ended = key.thread_jobs(job.thread)
    redis.call('ZREMRANGEBYSCORE', ended, '-inf', now)
    redis.call('ZADD', ended, now + call.job_retention, job_id)
    redis.call('PEXPIRE', ended, call.job_retention)
  end
  add_to_metric('jobs|' .. job.kind .. '|' .. outcome, 1)
  -- A job is kept until its callback has ended, however short its retention.
  if job.callback_url then
    redis.call('ZADD', key.callbacks(), now, job_id)
  else
    expire_job(job_id)
  end
end

local function abort(job_id, status, error_json, question)
  append_status(job_id, status, '"error":' .. error_json)
  end_job(job_id, {status = status, error = error_json, question = question}, status)
end

-- With `per_worker`, only so many of a job's batches are enqueued at a time. The others are in no
-- sorted set, and each that ends lets the next one in.
local function enqueue_batches(job_id, queue)
  local batches = key.batches(job_id)
  local fan_out = load(batches, 'round', 'count', 'open', 'enqueued', 'per_worker')
  local count, enqueued = tonumber(fan_out.count), tonumber(fan_out.enqueued or fan_out.count)
  local workers = math.max(redis.call('ZCOUNT', key.workers(queue), now, '+inf'), 1)
  local last = math.min(count, count - fan_out.open + (fan_out.per_worker or count) * workers)
  for number = enqueued + 1, last do enqueue(batch_id(job_id, fan_out.round, number), count == 1) end
  redis.call('HSET', batches, 'enqueued', math.max(last, enqueued))
end

-- The last batch to end hands the job back to its own task.
local function end_batch(task_id, field, value)
  local task = load(key.task(task_id), 'job', 'number', 'queue')
  local batches = key.batches(task.job)
  redis.call('HSET', batches, field .. ':' .. task.number, value)
  discard(task_id)
  local open = redis.call('HINCRBY', batches, 'open', -1)
  local fan_out = load(batches, 'count', 'per_worker')
  if fan_out.per_worker then
    local done = fan_out.count - open
    redis.call('HSET', key.job(task.job), 'done', done)
    append_status(task.job, 'progress', '"done":' .. done .. ',"total":' .. fan_out.count)
    enqueue_batches(task.job, task.queue)
  end
  if open == 0 then enqueue(task.job, true) end
end

local function fail_task(task_id, error_json)
  if load(key.task(task_id), 'number').number then
    end_batch(task_id, 'error', error_json)
  else
    abort(task_id, 'failed', error_json)
  end
end
