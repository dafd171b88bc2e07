-- What the API asks for: accepting, reading and cancelling jobs, and reading threads.

local function owned_job(job_id, ...)
  local job = load(key.job(job_id), 'listing', ...)
  if not job then refuse('missing') end
  if job.listing ~= call.listing then refuse('foreign') end
  return job
end

local function record_of(job_id)
  owned_job(job_id)
  return redis.call('HGETALL', key.job(job_id))
end

-- Whether the job is first in its thread's queue.
local function join_thread(thread, job_id)
  load(key.thread(thread.key))
  save(key.thread(thread.key), {format = FORMAT, id = thread.id, listing = thread.listing})
  touch_thread(thread.key, thread.listing)
  redis.call('HSET', key.job(job_id), 'thread', thread.key, 'thread_id', thread.id)
  return redis.call('RPUSH', key.thread_queue(thread.key), job_id) == 1
end

-- Records the job and enqueues it. No crash can fall between the two.
function operations.submit()
  -- The job exists already if this call is a retry whose first reply was lost.
  if load(key.job(call.id)) then return record_of(call.id) end
  local first = call.idempotency and redis.call('GET', key.idempotency(call.idempotency))
  if first then
    if owned_job(first, 'fingerprint').fingerprint ~= call.fingerprint then refuse('key_reused') end
    return record_of(first)
  end
  -- A full queue still has room for those who have little in it.
  local has_share = redis.call('SCARD', key.own_queued(call.listing)) >= call.max_queued / 10
  if has_share and redis.call('ZCARD', key.queued(call.kind)) >= call.max_queued then
    refuse('queue_full')
  end
  if call.token_limit and tokens_today(call.caller) >= call.token_limit then
    refuse('daily_limit')
  end

  save(key.job(call.id), {
    format = FORMAT, id = call.id, kind = call.kind, listing = call.listing, status = 'queued',
    attempts = 0, created_at = call.time, question = call.question,
    idempotency = call.idempotency, fingerprint = call.fingerprint, traceparent = call.traceparent,
    callback_url = call.callback_url, callback_status = call.callback_url and 'pending',
    submitter = call.submitter, caller = call.caller, clearance = call.clearance, user = call.user,
    audit_action = call.audit_action, token_limit = call.token_limit, columns = call.columns,
    retention = call.retention,
  })
  save(key.task(call.id), {
    format = FORMAT, job = call.id, queue = call.queue, message = call.message,
    payload = call.payload,
  })
  if call.idempotency then redis.call('SET', key.idempotency(call.idempotency), call.id) end
  redis.call('ZADD', key.listing(call.listing), microseconds, call.id)
  redis.call('ZADD', key.queued(call.kind), now, call.id)
  redis.call('SADD', key.own_queued(call.listing), call.id)
  if call.question then add_to_usage(call.caller, 'questions', 1) end
  append_status(call.id, 'queued', '"attempt":0')
  if not call.thread or join_thread(call.thread, call.id) then
    enqueue(call.id, call.urgent)
  else
    local reason = '"reason":"an earlier question on this thread is not finished"'
    append_status(call.id, 'waiting', reason)
  end
  return record_of(call.id)
end

function operations.get()
  return record_of(call.id)
end

local function cancel(job_id, question)
  abort(job_id, 'cancelled', call.error, question)
  redis.call('PUBLISH', key.cancellations(), job_id)
end

function operations.cancel()
  allow_when_full()
  if not owned_job(call.id, 'finished_at').finished_at then
    cancel(call.id, not is_screened(call.id) and call.question or nil)
  end
  return record_of(call.id)
end

-- A page of events from `call.first` on, and whether the job has ended.
function operations.read_trace()
  local ended = owned_job(call.id, 'finished_at').finished_at
  local entries = redis.call('XRANGE', key.trace(call.id), call.first, '+', 'COUNT', call.limit)
  local events = {}
  for i, entry in ipairs(entries) do events[i] = entry[2][2] end
  return {events, ended and 1 or 0}
end

function operations.observation()
  owned_job(call.id)
  return redis.call('HGET', key.observations(call.id), call.call_id)
end

-- One page of a listing, newest first, and the cursor of the next page.
function operations.list()
  local found = redis.call(
    'ZREVRANGEBYSCORE', key.listing(call.listing), call.before, '-inf',
    'LIMIT', 0, call.limit + 1)
  local records = {}
  for i = 1, math.min(#found, call.limit) do
    local record_key = key[call.of](found[i])
    if load(record_key) then records[#records + 1] = redis.call('HGETALL', record_key) end
  end
  local next_one = found[call.limit + 1]
  return {records, next_one and redis.call('ZSCORE', key.listing(call.listing), next_one) or false}
end

function operations.get_thread()
  local thread = load(key.thread(call.thread), 'updated_at')
  if not thread then refuse('missing') end
  return {thread.updated_at, redis.call('LRANGE', key.turns(call.thread), 0, -1)}
end

local function erase_job(job_id)
  local job = load(key.job(job_id), 'listing', 'idempotency')
  if job then
    if job.idempotency then redis.call('DEL', key.idempotency(job.idempotency)) end
    redis.call('ZREM', key.listing(job.listing), job_id)
    redis.call('ZREM', key.expiries(), job.listing .. ' ' .. job_id)
  end
  redis.call('DEL', key.job(job_id), key.trace(job_id), key.observations(job_id))
  redis.call('DEL', key.feedback(job_id), key.batches(job_id))
  redis.call('ZREM', key.listing(FEEDBACK_LISTING), job_id)
  redis.call('ZREM', key.callbacks(), job_id)
end

function operations.delete()
  allow_when_full()
  if not owned_job(call.id, 'finished_at').finished_at then cancel(call.id) end
  erase_job(call.id)
end

-- The payload, result and error of each batch from `call.first` to `call.last`.
function operations.read_some_batches()
  owned_job(call.id)
  local batches, found = key.batches(call.id), {}
  for n = call.first, math.min(call.last, tonumber(redis.call('HGET', batches, 'count') or 0)) do
    found[#found + 1] = redis.call('HMGET', batches, 'payload:' .. n, 'result:' .. n, 'error:' .. n)
  end
  return found
end

function operations.delete_thread()
  allow_when_full()
  local thread = load(key.thread(call.thread), 'listing')
  if not thread then refuse('missing') end
  local unfinished = redis.call('LRANGE', key.thread_queue(call.thread), 0, -1)
  for i = #unfinished, 1, -1 do -- From the last, so that none is started by the one before.
    if load(key.job(unfinished[i])) then cancel(unfinished[i]) end
  end
  for _, job_id in ipairs(redis.call('ZRANGE', key.thread_jobs(call.thread), 0, -1)) do
    erase_job(job_id)
  end
  -- Feedback outlives its job, and the first release listed a thread's jobs nowhere else.
  for _, turn in ipairs(redis.call('LRANGE', key.turns(call.thread), 0, -1)) do
    local job_id = string.match(turn, '"query_id":"(%x+)"')
    if job_id then erase_job(job_id) end
  end
  redis.call('DEL', key.thread(call.thread), key.turns(call.thread), key.thread_jobs(call.thread))
  redis.call('ZREM', key.listing(thread.listing), call.thread)
  redis.call('ZREM', key.expiries(), thread.listing .. ' ' .. call.thread)
end
