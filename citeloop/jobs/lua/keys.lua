-- The files of this folder are joined into one script (see connection.py). This one comes first,
-- and is the only place that names a key. What is in quotes is stored, so its spelling is fixed.
--
-- The script knows no kind of job: a kind's name and queue come with the call (see kinds.py).

local prefix, operation, call = ARGV[1], ARGV[2], cjson.decode(ARGV[3])
local operations = {}

local function named(stem)
  return function(...) return prefix .. stem .. table.concat({...}, ':') end
end

local key = {
  -- A job. These expire together, once it has ended.
  job = named('job:'), -- hash
  trace = named('trace:'), -- stream whose ids are `seq`; also the channel that repeats it
  observations = named('observations:'), -- hash: call id -> a tool's whole result
  idempotency = named('idempotency:'), -- string: a job's id

  -- Work in progress. A task is what a worker leases: a job's own, or one of its batches.
  task = named('task:'), -- hash, with the current lease's token as `holder`
  batches = named('batches:'), -- hash: the payloads and outcomes of a fan-out; a review's is kept
  celery = named(''), -- list: a Celery queue, which workers pop from the right
  ready_tasks = named('offers:'), -- sorted set: the tasks in that list, in its order
  leases = named('leases:'), -- sorted set: all other live tasks, by when each is overdue
  queued = named('queued:'), -- sorted set: a kind's jobs that have not started, by age
  own_queued = named('queued-by:'), -- set: the same of one caller, by listing
  turn_order = named('order:'), -- hash: the turns of a queue's callers, while any task is ready
  running = named('running:'), -- set: a kind's jobs that have started and not ended
  cancellations = named('stops'), -- channel: jobs that were just cancelled
  callbacks = named('callbacks'), -- sorted set: ended jobs, by when their callback is due

  thread = named('thread:'), -- hash
  turns = named('turns:'), -- list
  thread_queue = named('lane:'), -- list: a thread's unfinished jobs; only the first may run
  thread_jobs = named('asked:'), -- sorted set: its ended jobs, by when each expires

  audit = named('audit'), -- stream
  usage = named('usage:'), -- hash: one for each day, of `what|caller`
  feedback = named('feedback:'), -- hash: one for each query that has any

  listing = named('listing:'), -- sorted set: one owner's jobs or threads, by time
  expiries = named('expiries'), -- sorted set: entries of listings, by when each is stale
  workers = named('workers:'), -- sorted set: by when each counts as gone
  last_heartbeat = named('pulse:'), -- hash: one for each queue
  metrics = named('metrics'), -- hash
  rate = named('rate:'), -- counter
  nothing = named('nothing'), -- never set
}

local FORMAT = 1

-- Redis's clock is the only one that leases trust.
local clock = redis.call('TIME')
local microseconds = clock[1] * 1000000 + clock[2]
local now = math.floor(microseconds / 1000)

local function refuse(reason)
  error({err = 'CITELOOP ' .. reason})
end

-- The named fields of a record, or nil if there is no such record. A field that is unset is false.
local function load(record_key, ...)
  local values = redis.call('HMGET', record_key, 'format', ...)
  if not values[1] then return nil end
  if tonumber(values[1]) > FORMAT then refuse('newer_format') end
  local record = {}
  for i, field in ipairs({...}) do record[field] = values[i + 1] end
  return record
end

local function save(record_key, fields)
  local flat = {}
  for field, value in pairs(fields) do
    flat[#flat + 1] = field
    flat[#flat + 1] = value
  end
  redis.call('HSET', record_key, unpack(flat))
end

-- Members of a sorted set cannot expire, so heartbeats remove them (see leases.lua).
local function unlist_after(listing, member, milliseconds)
  redis.call('ZADD', key.expiries(), now + milliseconds, listing .. ' ' .. member)
end

-- A full Redis refuses a script whose first write could grow it, and lets any other run to its end.
-- Only new jobs should be refused: those that it has accepted must end, or it would stay full.
local function allow_when_full()
  redis.call('DEL', key.nothing())
end

local function add_to_metric(series, amount)
  redis.call('HINCRBYFLOAT', key.metrics(), series, amount)
end

local FEEDBACK_LISTING = 'feedback'
local today = string.sub(call.time, 1, 10)

local function add_to_usage(caller, what, amount)
  redis.call('HINCRBY', key.usage(today), what .. '|' .. caller, amount)
  redis.call('PEXPIRE', key.usage(today), call.audit_retention + 86400000)
end

local function tokens_today(caller)
  local used = redis.call(
    'HMGET', key.usage(today), 'input_tokens|' .. caller, 'output_tokens|' .. caller)
  return (used[1] or 0) + (used[2] or 0)
end

local function add_to_audit(entry)
  local flat = {'time', call.time}
  for field, value in pairs(entry) do
    if value then
      flat[#flat + 1] = field
      flat[#flat + 1] = value
    end
  end
  local oldest = math.max(now - call.audit_retention, 0)
  redis.call('XADD', key.audit(), 'MINID', oldest, '*', unpack(flat))
  redis.call('PEXPIRE', key.audit(), call.audit_retention)
end
