-- What a worker does with one task. Every claim has a `holder` token of its own, and only the
-- newest may write. Each operation can be repeated, since a reply can be lost with Redis.

local HISTORY_TURNS, KEPT_TURNS = 20, 1000

local function held(...)
  go_on_when_full()
  local task = load(key.task(call.task), 'holder', 'job', 'queue', ...)
  if not task or task.holder ~= call.holder then refuse('stopped') end
  return task
end

local function append_all(job_id)
  for _, members in ipairs(call.events or {}) do append(job_id, members) end
  for series, amount in pairs(call.tallies or {}) do tally(series, amount) end
end

-- Takes the lease. Nothing shows in the trace yet, and a crash before `start` is not counted.
function operations.claim()
  go_on_when_full()
  local task = load(
    key.task(call.task), 'holder', 'job', 'queue', 'payload', 'checkpoint', 'crashes',
    'splits')
  -- A task in neither sorted set waits for its lane, or for its batches.
  local is_free = task and not task.holder and (
    redis.call('ZSCORE', key.offers(task.queue), call.task)
    or redis.call('ZSCORE', key.leases(task.queue), call.task))
  if not is_free and not (task and task.holder == call.holder) then refuse('stopped') end
  local job = load(key.job(task.job), 'thread', 'status')
  if not job then -- Evicted, or deleted by hand.
    discard(call.task)
    refuse('stopped')
  end

  redis.call('HSET', key.task(call.task), 'holder', call.holder)
  redis.call('ZREM', key.offers(task.queue), call.task)
  redis.call('ZADD', key.leases(task.queue), now + call.lease, call.task)
  return {
    task.payload, task.checkpoint, job.status,
    tonumber(task.crashes or 0), tonumber(task.splits or 0),
    job.thread and redis.call('LRANGE', key.turns(job.thread), -HISTORY_TURNS, -1) or {},
  }
end

-- The job's first start, and the milliseconds that it was queued if that start is this one.
function operations.start()
  local task = held('running', 'interrupted')
  local job_key = key.job(task.job)
  local job = load(job_key, 'kind', 'started_at')
  local waited = false
  if not job.started_at then
    waited = now - redis.call('ZSCORE', key.queued(job.kind), task.job)
    redis.call('ZREM', key.queued(job.kind), task.job)
    redis.call('SADD', key.running(job.kind), task.job)
    save(job_key, {status = 'running', started_at = call.time, attempts = 1})
    announce(task.job, 'started', '"attempt":1')
  elseif task.interrupted and not task.running then
    announce(task.job, 'resumed', '"attempt":' .. redis.call('HINCRBY', job_key, 'attempts', 1))
  end
  -- Whoever starts this task again finds that it was interrupted.
  save(key.task(call.task), {running = 1, interrupted = 1})
  return {job.started_at or call.time, waited}
end

function operations.record()
  local task = held('writes', 'checkpoint')
  if call.number <= tonumber(task.writes or 0) then return end
  local task_key = key.task(call.task)
  redis.call('HSET', task_key, 'writes', call.number)
  if call.checkpoint and call.checkpoint ~= task.checkpoint then
    save(task_key, {checkpoint = call.checkpoint, advanced = 1})
    redis.call('HDEL', task_key, 'troubled_since')
  end
  if call.observations then save(key.observations(task.job), call.observations) end
  if call.question then redis.call('HSET', key.job(task.job), 'question', call.question) end
  append_all(task.job)
end

-- `call.done` counts this task's files. A rerun that counts them again adds nothing.
function operations.progress()
  local task = held('done')
  local gain = math.max(call.done - tonumber(task.done or 0), 0)
  redis.call('HINCRBY', key.task(call.task), 'done', gain)
  local done = redis.call('HINCRBY', key.job(task.job), 'done', gain)
  append(task.job, call.event .. ',"done":' .. math.min(done, call.total))
end

function operations.succeed()
  local task = held()
  local thread_key = load(key.job(task.job), 'thread').thread
  -- A thread that was deleted in the meantime stays deleted.
  local thread = thread_key and load(key.thread(thread_key), 'listing')
  if thread then
    redis.call('RPUSH', key.turns(thread_key), call.turn)
    redis.call('LTRIM', key.turns(thread_key), -KEPT_TURNS, -1)
    touch_thread(thread_key, thread.listing)
  end
  append_all(task.job)
  conclude(task.job, {status = 'succeeded', result = call.result, question = call.question},
    call.outcome)
end

function operations.fail()
  append_all(held().job)
  fail_task(call.task, call.error)
end

-- The job's own task rests, in neither sorted set, until its last batch has ended.
function operations.fan_out()
  local task = held()
  append_all(task.job)
  local batches = key.batches(task.job)
  redis.call('DEL', batches)
  save(batches, {format = FORMAT, round = call.round, count = #call.batches, open = #call.batches})
  for number, batch in ipairs(call.batches) do
    local task_id = batch_id(task.job, call.round, number)
    save(key.task(task_id), {
      format = FORMAT, job = task.job, queue = task.queue, number = number,
      message = batch.message, payload = batch.payload,
    })
    redis.call('HSET', batches, 'payload:' .. number, batch.payload)
    offer(task_id, #call.batches == 1)
  end
  unhold(call.task)
  redis.call('HDEL', key.task(call.task), 'interrupted', 'troubled_since', 'done')
  redis.call('HSET', key.task(call.task), 'checkpoint', call.checkpoint)
  redis.call('ZREM', key.leases(task.queue), call.task)
  if #call.batches == 0 then offer(call.task, true) end
end

function operations.finish_batch()
  held()
  end_batch(call.task, 'result', call.result)
end

function operations.read_batches()
  return redis.call('HGETALL', key.batches(held().job))
end

function operations.hand_over()
  held()
  unhold(call.task)
  offer(call.task, true)
end

-- Something that the task needs is down: it is offered again shortly, until patience runs out.
function operations.postpone()
  local task = held('troubled_since')
  local since = tonumber(task.troubled_since or now)
  if now - since >= call.patience then return fail_task(call.task, call.error) end
  append_all(task.job)
  unhold(call.task)
  redis.call('HSET', key.task(call.task), 'troubled_since', since)
  redis.call('ZADD', key.leases(task.queue), now + call.pause, call.task)
end
