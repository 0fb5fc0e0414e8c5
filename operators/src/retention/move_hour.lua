#!lua flags=allow-oom
-- Moves some terms of an expired hour into its day. Each is in one or the other, never both.
-- KEYS    state, hours, the hour's set, its two HyperLogLogs, days, the day's set
-- ARGV    the hour's rank and name, the day's rank and name, how many terms
-- Result  1 if there may be more to move, or else 0

local state, hours, hour, users, terms, days, day = unpack(KEYS)
local hour_rank, hour_name, day_rank, day_name, count = unpack(ARGV)

if tonumber(hour_rank) >= tonumber(redis.call('HGET', state, 'hours_from') or 0) then return 0 end

local members = redis.call('ZRANGE', hour, 0, count - 1, 'WITHSCORES')
if #members == 0 then
  redis.call('UNLINK', users, terms)
  redis.call('ZREM', hours, hour_name)
  return 0
end

redis.call('ZADD', days, day_rank, day_name)
for i = 1, #members, 2 do
  redis.call('ZINCRBY', day, members[i + 1], members[i])
end
redis.call('ZREMRANGEBYRANK', hour, 0, count - 1)
redis.call('HINCRBY', state, 'moves', 1)
return 1
