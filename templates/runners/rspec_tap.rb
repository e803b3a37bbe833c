# Prints each example of RSpec as a point of TAP.
class PawlTap
  RSpec::Core::Formatters.register self, :example_finished, :message

  def initialize(output)
    @output = output
  end

  def example_finished(event)
    result = event.example.execution_result
    name = event.example.full_description.gsub(/\s+/, " ").gsub(/[\\#]/) { |sign| "\\#{sign}" }
    @output.puts "\n#{'not ' if result.status == :failed}ok - #{name}#{' # SKIP' if result.status == :pending}"
    return unless result.status == :failed

    place = result.exception.backtrace.to_a.find { |frame| frame.start_with?(Dir.pwd) }
    @output.puts "# #{place} #{result.exception.class}: #{result.exception.message.split.join(' ')}"
  end

  def message(event)
    warn event.message
  end
end
