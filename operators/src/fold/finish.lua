#!lua flags=allow-oom
-- The last step of a fold: deletes its events, and records which offsets Kafka may now be told.
-- KEYS  job, lease, events, state, folded
-- ARGV  job token, cursor before, cursor after, lease millis, the newest event's time,
--       partition, what it covered as of the fold's last block...

local events, state, folded = unpack(KEYS, 3)
local newest = ARGV[5]

if not is_next_step() then return 0 end

if tonumber(newest) > tonumber(redis.call('HGET', state, 'newest') or 0) then
  redis.call('HSET', state, 'newest', newest)
end
for i = 6, #ARGV, 2 do
  redis.call('HSET', folded, ARGV[i], ARGV[i + 1])
end
return finish(events)
