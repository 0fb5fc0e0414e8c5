#!lua flags=allow-oom
-- Takes an expired period off its index, with its unique counts, once no board has a set in it.
-- KEYS    state, the period's index, its totals, its HyperLogLogs...
-- ARGV    the period's name, its end, the horizon that it must have passed

local state, index, totals = unpack(KEYS)
local name, period_end, horizon = unpack(ARGV)

if tonumber(period_end) > tonumber(redis.call('HGET', state, horizon) or 0) then return end
if redis.call('EXISTS', totals) == 1 then return end

redis.call('UNLINK', unpack(KEYS, 4))
redis.call('ZREM', index, name)
redis.call('HINCRBY', state, 'moves', 1)
