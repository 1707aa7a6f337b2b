package openai

// leastGuess ends the search for an output limit that a service won't name.
const leastGuess = 1024

// namedLimit is a lower output limit that the complaint's own figures call for, or zero.
func (c complaint) namedLimit(sent uint32) uint32 {
	if ceiling := c.Figure(`at most|equal to|<=|>|\[\d, ?|between \d and|inclusive\) to|max_model_len=`); c.blamesLimit() && 0 < ceiling && ceiling < sent {
		if c.Says("(exclusive)") {
			return ceiling - 1
		}
		return ceiling
	}
	// Services count the limit against the context window, and Groq against a minute's tokens.
	// Where it takes over half of that room, a shorter history is not the cure.
	if room := c.Figure(`maximum context length is|\(tpm\): limit`); c.Kind() == overflow && room/2 < sent {
		return room / 4
	}
	return 0
}

// guessedLimit is the next output limit to try when a service finds it too high without saying what isn't, or zero.
func (c complaint) guessedLimit(sent uint32) uint32 {
	if c.rewordable() && c.blamesLimit() && !c.saysUnknown() && sent/2 >= leastGuess {
		return sent / 2
	}
	return 0
}

func (c complaint) blamesLimit() bool {
	// Cohere words this as it does an overflow.
	return c.Says("max tokens must be") || c.rewordable() && c.Says("max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens")
}
