#!lua flags=no-writes
-- Lists the periods that have keys within a window, at one instant.
-- KEYS    state, hours, days
-- ARGV    the first and the last rank of hours, the same of days
-- Result  {newest, hours_from, kept_from, moves, {name, rank...} of hours, the same of days}

local state, hours, days = unpack(KEYS)
local reply = redis.call('HMGET', state, 'newest', 'hours_from', 'kept_from', 'moves')
reply[5] = redis.call('ZRANGE', hours, ARGV[1], ARGV[2], 'BYSCORE', 'WITHSCORES')
reply[6] = redis.call('ZRANGE', days, ARGV[3], ARGV[4], 'BYSCORE', 'WITHSCORES')
return reply
