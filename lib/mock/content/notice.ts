/** Opens every answer and document. Its two-, three- and four-byte characters expose faulty decoding. */
export const NOTICE = "This is mock text, not medical advice (encoding sample: fièvre ≥38 °C ✅ 🩺).";
