# Prints each test of minitest as a point of TAP.
require "minitest"

Minitest::CompositeReporter.prepend(Module.new do
  def record(result)
    name = "#{result.klass} #{result.name}".gsub(/\s+/, " ").gsub(/[\\#]/) { |sign| "\\#{sign}" }
    has_failed = !result.passed? && !result.skipped?
    STDOUT.puts "\n#{'not ' if has_failed}ok - #{name}#{' # SKIP' if result.skipped?}"
    STDOUT.puts "# #{result.failure.location} #{result.failure.message.lines.first(3).join.split.join(' ')}" if has_failed
    super
  end
end)
