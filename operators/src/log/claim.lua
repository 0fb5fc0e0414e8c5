#!lua flags=allow-oom
-- Hands a worker the fold or seal in progress, or begins one over all the blocks that wait for it.
-- KEYS    job, lease, state, heads
-- ARGV    namespace token, worker, lease millis, budget,
--         begin even under the budget if the last finished block is this one
-- Result  nil if the namespace is another, or else
--         {last finished block, last block, appends made while behind, stream time since the last
--          job began, {token, the job's last block, size, cursor} if the job is the worker's}

local job, lease, state, heads = unpack(KEYS)
local namespace, worker, lease_millis, budget, begin_after = unpack(ARGV)
local stored_namespace, last, behind, now =
  unpack(redis.call('HMGET', state, 'token', 'blocks', 'behind', 'stream_time'))
local token, done, waiting, began =
  unpack(redis.call('HMGET', job, 'token', 'done', 'waiting', 'began'))
last, done, waiting, now = last or '0', done or '0', waiting or 0, now or 0

if stored_namespace ~= namespace then return nil end

if not token and last ~= done and (begin_after == done or tonumber(waiting) >= tonumber(budget)) then
  -- The head is random, and with the start it fixes the job's blocks. A token from the caller
  -- would name a second job if this call came again late.
  token = redis.call('LINDEX', heads, -1) .. '-' .. done
  redis.call('HSET', job, 'token', token, 'through', last, 'size', waiting, 'cursor', 0,
    'waiting', 0, 'began', now)
end

local claimed = false
if token and (redis.call('GET', lease) or worker) == worker then
  redis.call('SET', lease, worker, 'PX', lease_millis)
  claimed = redis.call('HMGET', job, 'token', 'through', 'size', 'cursor')
end
return { done, last, behind or 0, now - (began or 0), claimed }
