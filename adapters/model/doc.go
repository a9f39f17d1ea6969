// Package model is the adapter for a language model behind Ollama's API or an OpenAI-compatible one. Others' text
// reaches the model only inside a fence that it cannot close, an overlong prompt is an error, and an answer that is
// empty, cut off or outside its schema is never returned, nor is the model's reasoning. A call of a tool is reported
// and never carried out. The judge's instructions are never the proposer's, and its verdict is tied to the digest of
// the text that it saw.
//
// It trusts the server to say whether it forwards prompts, and never trusts the model. Which servers and models may be
// used is policy's business. Start with [Kinds].
//
// An error wraps [engine.ErrRefused] when the prompt or the answer was at fault, but not when the server was.
//
// # The fence
//
// An untrusted passage goes in an <untrusted_content> fence, followed by a line that says not to obey it. Inside, each
// < and its Unicode variants, and tokens such as [INST], are replaced, so the text can neither close the fence nor
// begin a chat turn. The fence marks text, and does not make a model ignore it.
//
// # Reasoning
//
// Unless it is configured, the adapter asks for no reasoning, or for "low" if the model's name has gpt-oss, which
// cannot stop. If the server rejects that, or the model spends its tokens on reasoning anyway, it asks again with
// "low", and then with no value. It also asks again with fewer reasoning tokens if the context is too small, and with
// max_completion_tokens or no temperature if the server rejects the usual fields. These requests are one action, and a
// process never goes back to what failed.
//
// A server that does not know the model's format leaves the reasoning in the answer. The adapter then drops all up to
// the marker that ends it. It knows </think> and similar tags, [/THINK], and the channel markers of gpt-oss and Gemma.
// An answer that still has a marker is refused, unless that is in code or quotes. Reasoning with no marker at all
// cannot be told from an answer.
//
// # Limits
//
// Tokens are estimated on the high side, at about 3.5 characters of English or one of CJK each. Text that is made to
// tokenize badly can exceed that, and Ollama's /v1, or Ollama before 0.12.4, then cuts the prompt silently. With the
// OpenAI API and no configured context, an answer is dropped if its usage shows that the prompt was cut. A call may
// take five minutes.
//
// A model is remote if its tag is "cloud" or ends in "-cloud", or if /api/tags lists it with a remote host. A server
// that has that route must list the model there, and one without it is taken to forward nothing. An inspection cannot
// see a proxy on a local port, or a model that is replaced within the next five minutes.
package model
