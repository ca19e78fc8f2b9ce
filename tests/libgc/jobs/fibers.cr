# Thousands of fibers, each with data that only its own stack holds, pass messages around rings.
# The one argument is the number of rounds.
RINGS = 100
SEATS =  30

class Letter
  getter words, next_letter

  def initialize(@words : Array(String), @next_letter : Letter?)
  end
end

def words_for(seat, round)
  Array.new(1 + (seat + round) % 12) { |index| "seat #{seat} round #{round} word #{index}" }
end

def sit(seat, rounds, inbox, outbox)
  own = Hash(Int32, Array(String)).new
  wrong = 0
  letters = 0_i64
  rounds.times do |round|
    own[round % 4] = words_for(seat, round)
    outbox.send Letter.new(words_for(seat, round), Letter.new([seat.to_s], nil))
    letter = inbox.receive
    sender = letter.next_letter.not_nil!.words[0].to_i
    wrong += 1 if letter.words != words_for(sender, round)
    Fiber.yield
    wrong += 1 if own[round % 4] != words_for(seat, round)
    letters += letter.words.sum(&.size)
  end
  {wrong, letters}
end

def seat_one(seat, rounds, inbox, outbox, results)
  spawn { results.send sit(seat, rounds, inbox, outbox) }
end

rounds = ARGV[0].to_i
results = Channel({Int32, Int64}).new(RINGS * SEATS)
RINGS.times do |ring|
  boxes = Array.new(SEATS) { Channel(Letter).new(1) }
  SEATS.times do |place|
    seat_one(ring * SEATS + place, rounds, boxes[place], boxes[(place + 1) % SEATS], results)
  end
end

wrong = 0
letters = 0_i64
(RINGS * SEATS).times do
  result = results.receive
  wrong += result[0]
  letters += result[1]
end
puts "#{RINGS * SEATS} fibers, #{wrong} wrong, #{letters} letters"
