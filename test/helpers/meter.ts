/** The requests that reached a mock's model. It turns an over-long question away before that. */
export const reachedModel = ({ calls }) =>
  calls.filter(({ route, answer }) => route === "chat" && answer && answer.refusal !== "question_too_long");

export const modelCalls = (mock) => reachedModel(mock).length;
