-- The list of slices has a token that digests every change to it, so that two histories of a Redis
-- that went back share a token only if they share the list.

local function note_change(state, change)
  redis.call('HSET', state, 'slices', redis.sha1hex(redis.call('HGET', state, 'slices') .. change))
end
