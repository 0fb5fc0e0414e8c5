#!lua flags=allow-oom
-- Removes an hour or a day that is older than all retention.
-- KEYS    state, the period's index, its keys...
-- ARGV    the period's name, its end
-- Result  0: nothing more to do

local state, index = unpack(KEYS)

if tonumber(ARGV[2]) > tonumber(redis.call('HGET', state, 'kept_from') or 0) then return 0 end

redis.call('UNLINK', unpack(KEYS, 3))
redis.call('ZREM', index, ARGV[1])
redis.call('HINCRBY', state, 'moves', 1)
return 0
