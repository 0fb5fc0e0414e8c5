#!lua flags=allow-oom
-- A step of a fold: adds to the scores of some terms in one sorted set.
-- KEYS  job, lease, set, the index that lists the set's period (if it has one)
-- ARGV  job token, cursor before, cursor after, lease millis, the period's rank and name,
--       how scores add up (sum or log_sum), score, term, score, term...

local set, index = KEYS[3], KEYS[4]
local args, FIRST = ARGV, 8
local log, max, abs, LN_2 = math.log, math.max, math.abs, math.log(2)

local add = ({
  sum = function(a, b) return a + b end,
  log_sum = function(a, b) return max(a, b) + log(1 + 2 ^ -abs(a - b)) / LN_2 end,
})[args[7]]

if not is_next_step() then return 0 end

-- Only folds add to these sets, and a fold writes a term once: a set that it made has no scores
-- to look up.
if redis.call('EXISTS', set) == 0 then
  redis.call('HSET', job, 'new_set', set)
elseif redis.call('HGET', job, 'new_set') ~= set then
  local terms = {}
  for i = 1, (#args - FIRST + 1) / 2 do
    terms[i] = args[FIRST + 2 * i - 1]
  end
  local scores = redis.call('ZMSCORE', set, unpack(terms))
  for i = 1, #terms do
    if scores[i] then
      local at = FIRST + 2 * i - 2
      args[at] = add(scores[i] + 0, args[at] + 0)
    end
  end
end

if index then redis.call('ZADD', index, args[5], args[6]) end
redis.call('ZADD', set, unpack(args, FIRST))
return advance()
