-- For wrk: posts each line of a file in turn, and prints one line of JSON at the end.
-- SERIAL-NUMBER in a line becomes a number of the same length that differs in every request.
local requests, sent = {}, os.time() * 1000000

function init(arguments)
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, nil, body))
  end
end

function request()
  sent = sent + 1
  return (requests[sent % #requests + 1]:gsub("SERIAL%-NUMBER", string.format("%013.0f", sent % 1e13)))
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format('{"rate": %f, "failed": %d}', summary.requests / summary.duration * 1e6, failed))
end
