-- Calling back those who asked to hear of a job's end. `end_job` makes a callback due.

-- Takes due callbacks. Each is due again after `call.hold`, in case its sender dies.
function operations.take_callbacks()
  local due = redis.call('ZRANGEBYSCORE', key.callbacks(), '-inf', now, 'LIMIT', 0, call.limit)
  if #due > 0 then allow_when_full() end
  local records = {}
  for _, job_id in ipairs(due) do
    if redis.call('EXISTS', key.job(job_id)) == 1 then
      redis.call('ZADD', key.callbacks(), now + call.hold, job_id)
      redis.call('HINCRBY', key.job(job_id), 'callback_attempts', 1)
      records[#records + 1] = redis.call('HGETALL', key.job(job_id))
    else
      redis.call('ZREM', key.callbacks(), job_id)
    end
  end
  return records
end

-- With `call.pause`, there will be another attempt.
function operations.report_callback()
  allow_when_full()
  local job = load(key.job(call.id), 'callback_status')
  if not job or job.callback_status ~= 'pending' then return end
  redis.call('HDEL', key.job(call.id), 'callback_error')
  save(key.job(call.id), {callback_status = call.status, callback_error = call.error})
  if call.pause then
    redis.call('ZADD', key.callbacks(), now + call.pause, call.id)
  else
    redis.call('ZREM', key.callbacks(), call.id)
    expire_job(call.id)
  end
end
