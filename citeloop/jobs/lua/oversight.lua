-- What admins read: the audit log, usage and feedback.

function operations.audit()
  add_to_audit(call.entry)
end

function operations.read_audit()
  local oldest = string.format('%.0f', math.max(now - call.audit_retention, 0))
  return redis.call('XREVRANGE', key.audit(), call.before, oldest, 'COUNT', call.limit)
end

function operations.read_usage()
  local days = {}
  for i, day in ipairs(call.days) do days[i] = redis.call('HGETALL', key.usage(day)) end
  return days
end

function operations.tokens_today()
  return tokens_today(call.caller)
end

-- It outlives its job, so it has a copy of the question and the answer.
function operations.give_feedback()
  if not owned_job(call.id, 'result').result then refuse('no_result') end
  save(key.feedback(call.id), {format = FORMAT, entry = call.entry})
  redis.call('HSET', key.job(call.id), 'feedback', call.feedback)
  redis.call('PEXPIRE', key.feedback(call.id), call.audit_retention)
  redis.call('ZADD', key.listing(FEEDBACK_LISTING), microseconds, call.id)
  unlist_after(FEEDBACK_LISTING, call.id, call.audit_retention)
end
