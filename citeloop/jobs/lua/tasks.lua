-- What a worker does with one task. Every lease has a token of its own, and only the newest may
-- write. Each operation can be repeated, since a reply can be lost with Redis.

local HISTORY_TURNS, KEPT_TURNS = 20, 1000

local OVER_DAILY_LIMIT = cjson.encode({
  code = 'daily_limit',
  message = "Your other questions used up today's tokens while this one waited. Ask again after "
    .. 'midnight UTC, or have CITELOOP_DAILY_TOKEN_LIMIT raised.',
})

local OVER_BUDGET = cjson.encode({
  code = 'token_budget',
  message = "The run's tokens were used up. Raise CITELOOP_TOKEN_BUDGET, or run a review.",
})

local function leased_task(...)
  allow_when_full()
  local task = load(key.task(call.task), 'holder', 'job', 'queue', ...)
  if not task or task.holder ~= call.lease_token then refuse('stopped') end
  return task
end

local function append_events_and_metrics(job_id)
  for _, members in ipairs(call.events or {}) do append(job_id, members) end
  for series, amount in pairs(call.metrics or {}) do add_to_metric(series, amount) end
end

-- `call.usage` is the task's total, so a step that a crash repeats is not counted twice.
local function count_tokens(job_id)
  for what, total in pairs(call.usage or {}) do
    local gain = total - (redis.call('HGET', key.task(call.task), what) or 0)
    if gain > 0 then
      redis.call('HSET', key.task(call.task), what, total)
      add_to_usage(redis.call('HGET', key.job(job_id), 'caller') or '', what, gain)
      if call.task ~= job_id then
        redis.call('HINCRBY', key.batches(job_id), what, gain)
        redis.call('HINCRBY', key.job(job_id), what, gain)
      end
    end
  end
end

-- Takes the lease. Nothing shows in the trace yet, and a crash before `start` is not counted.
function operations.acquire()
  allow_when_full()
  local task = load(
    key.task(call.task), 'holder', 'job', 'queue', 'payload', 'checkpoint', 'crashes',
    'splits')
  -- A task in neither sorted set waits for its thread's earlier jobs, or for its batches.
  local is_free = task and not task.holder and (
    redis.call('ZSCORE', key.ready_tasks(task.queue), call.task)
    or redis.call('ZSCORE', key.leases(task.queue), call.task))
  if not is_free and not (task and task.holder == call.lease_token) then refuse('stopped') end
  local job = load(
    key.job(task.job), 'kind', 'thread', 'status', 'submitter', 'traceparent', 'started_at')
  if not job then -- Evicted, or deleted by hand.
    discard(call.task)
    refuse('stopped')
  end

  redis.call('HSET', key.task(call.task), 'holder', call.lease_token)
  leave_ready(task.queue, call.task, true)
  redis.call('ZADD', key.leases(task.queue), now + call.lease, call.task)
  return {
    job.kind, task.payload, task.checkpoint, job.status,
    tonumber(task.crashes or 0), tonumber(task.splits or 0),
    job.thread and redis.call('LRANGE', key.turns(job.thread), -HISTORY_TURNS, -1) or {},
    job.submitter, job.traceparent, job.started_at,
  }
end

-- Why a batch may not begin, if it may not.
local function tokens_lacking(job_id, job)
  if job.token_limit and tokens_today(job.caller) >= tonumber(job.token_limit) then
    return OVER_DAILY_LIMIT
  end
  local used = load(key.batches(job_id), 'token_budget', 'input_tokens', 'output_tokens')
  local total = used and used.token_budget and (used.input_tokens or 0) + (used.output_tokens or 0)
  return total and total >= tonumber(used.token_budget) and OVER_BUDGET
end

-- The job's first start, and the milliseconds that it was queued if that start is this one.
function operations.start()
  local task = leased_task('running', 'interrupted')
  local job_key = key.job(task.job)
  local job = load(job_key, 'kind', 'listing', 'started_at', 'caller', 'token_limit')
  local waited = false
  local lack = call.task ~= task.job and not task.interrupted and tokens_lacking(task.job, job)
  if lack then
    fail_task(call.task, lack)
    refuse('stopped')
  end
  if not job.started_at then
    -- Jobs that were queued together would otherwise all run, however far past the limit.
    if job.token_limit and tokens_today(job.caller) >= tonumber(job.token_limit) then
      abort(task.job, 'failed', OVER_DAILY_LIMIT)
      refuse('stopped')
    end
    waited = now - redis.call('ZSCORE', key.queued(job.kind), task.job)
    leave_queued(task.job, job)
    redis.call('SADD', key.running(job.kind), task.job)
    save(job_key, {status = 'running', started_at = call.time, attempts = 1})
    append_status(task.job, 'started', '"attempt":1')
  elseif task.interrupted and not task.running then
    local attempt = redis.call('HINCRBY', job_key, 'attempts', 1)
    append_status(task.job, 'resumed', '"attempt":' .. attempt)
  end
  -- Whoever starts this task again finds that it was interrupted.
  save(key.task(call.task), {running = 1, interrupted = 1})
  return {job.started_at or call.time, waited}
end

function operations.record()
  local task = leased_task('writes', 'checkpoint')
  if call.number <= tonumber(task.writes or 0) then return end
  local task_key = key.task(call.task)
  redis.call('HSET', task_key, 'writes', call.number)
  if call.advanced or (call.checkpoint and call.checkpoint ~= task.checkpoint) then
    save(task_key, {checkpoint = call.checkpoint, advanced = 1})
    redis.call('HDEL', task_key, 'troubled_since')
  end
  if call.observations then save(key.observations(task.job), call.observations) end
  if call.question then redis.call('HSET', key.job(task.job), 'question', call.question) end
  count_tokens(task.job)
  append_events_and_metrics(task.job)
end

-- `call.done` counts this task's files. A rerun that counts them again adds nothing.
function operations.progress()
  local task = leased_task('done')
  local gain = math.max(call.done - tonumber(task.done or 0), 0)
  redis.call('HINCRBY', key.task(call.task), 'done', gain)
  local done = redis.call('HINCRBY', key.job(task.job), 'done', gain)
  redis.call('HSET', key.job(task.job), 'total', call.total)
  append(task.job, call.event .. ',"done":' .. math.min(done, call.total))
end

-- The same for chunks, which are summed over one fan-out.
function operations.embedding_progress()
  local task = leased_task('done')
  local gain = math.max(call.embedded - tonumber(task.done or 0), 0)
  redis.call('HINCRBY', key.task(call.task), 'done', gain)
  local embedded = redis.call('HINCRBY', key.batches(task.job), 'embedded', gain)
  local files = load(key.job(task.job), 'done', 'total')
  local total = tonumber(files.total or files.done or 0)
  append_status(task.job, 'progress', string.format(
    '"done":%d,"total":%d,"path":null,"detail":"chunk %d of %d","embedded":%d,"chunks":%d',
    math.min(files.done or 0, total), total, embedded, call.chunks, embedded, call.chunks))
end

function operations.succeed()
  local task = leased_task()
  local thread_key = load(key.job(task.job), 'thread').thread
  -- A thread that has expired in the meantime stays gone.
  local thread = thread_key and load(key.thread(thread_key), 'listing')
  if thread then
    redis.call('RPUSH', key.turns(thread_key), call.turn)
    redis.call('LTRIM', key.turns(thread_key), -KEPT_TURNS, -1)
    touch_thread(thread_key, thread.listing)
  end
  count_tokens(task.job)
  append_events_and_metrics(task.job)
  end_job(task.job, {status = 'succeeded', result = call.result, question = call.question},
    call.outcome)
end

function operations.fail()
  append_events_and_metrics(leased_task().job)
  fail_task(call.task, call.error)
end

-- The job's own task has no lease and no message, and so no slot, until its last batch has ended.
function operations.fan_out()
  local task = leased_task()
  append_events_and_metrics(task.job)
  local batches = key.batches(task.job)
  redis.call('DEL', batches)
  save(batches, {
    format = FORMAT, round = call.round, count = #call.batches, open = #call.batches, enqueued = 0,
    shared = call.shared, per_worker = call.per_worker, token_budget = call.token_budget,
  })
  for number, batch in ipairs(call.batches) do
    local task_id = batch_id(task.job, call.round, number)
    save(key.task(task_id), {
      format = FORMAT, job = task.job, queue = task.queue, number = number,
      message = batch.message, payload = batch.payload, priority = call.priority,
    })
    redis.call('HSET', batches, 'payload:' .. number, batch.payload)
  end
  enqueue_batches(task.job, task.queue)
  if call.per_worker then save(key.job(task.job), {done = 0, total = #call.batches}) end
  release(call.task)
  redis.call('HDEL', key.task(call.task), 'interrupted', 'troubled_since', 'done')
  if call.checkpoint then redis.call('HSET', key.task(call.task), 'checkpoint', call.checkpoint) end
  redis.call('ZREM', key.leases(task.queue), call.task)
  if #call.batches == 0 then enqueue(call.task, true) end
end

function operations.finish_batch()
  count_tokens(leased_task().job)
  end_batch(call.task, 'result', call.result)
end

function operations.read_batches()
  return redis.call('HGETALL', key.batches(leased_task().job))
end

function operations.read_fan_out()
  local batches = key.batches(leased_task().job)
  return redis.call('HMGET', batches, 'shared', 'input_tokens', 'output_tokens')
end

-- For a worker whose slots are full: a waiting task that is over soon, with its message taken.
-- If the worker dies before it has the lease, a heartbeat notices, as it does for Celery's pops.
function operations.pop_quick_task()
  local ready = key.ready_tasks(call.queue)
  for _, task_id in ipairs(redis.call('ZRANGEBYSCORE', ready, '-inf', 0, 'LIMIT', 0, 100)) do
    local task = redis.call('HMGET', key.task(task_id), 'job', 'priority', 'message')
    if task[1] == task_id or task[2] == 'quick' then
      if redis.call('LREM', key.celery(call.queue), -1, task[3]) > 0 then return task_id end
    end
  end
end

function operations.hand_over()
  leased_task()
  release(call.task)
  enqueue(call.task, true)
end

-- A turn that ended well is no interruption, and clears the task of its earlier crashes.
function operations.requeue()
  leased_task()
  release(call.task)
  redis.call('HDEL', key.task(call.task), 'interrupted', 'troubled_since', 'crashes', 'splits')
  if call.checkpoint then redis.call('HSET', key.task(call.task), 'checkpoint', call.checkpoint) end
  enqueue(call.task, false)
end

-- Something that the task needs is down: it is enqueued again shortly, until patience runs out.
function operations.postpone()
  local task = leased_task('troubled_since')
  local since = tonumber(task.troubled_since or now)
  if now - since >= call.patience then
    fail_task(call.task, call.error)
    return 1
  end
  append_events_and_metrics(task.job)
  release(call.task)
  redis.call('HSET', key.task(call.task), 'troubled_since', since)
  redis.call('ZADD', key.leases(task.queue), now + call.pause, call.task)
end
