# What Vera's documents say only in prose, as an OpenAPI Overlay on openapi.yaml.
#
# Your own overlay can use these keywords too:
#
#   x-tools             on the tool ids: for each tool, a `question` that invites it, the `carrier` of its payload
#                       (`input` or `output`), and the kind of `reference` that only it gives
#   x-frames            on a stream's media type: the schema of each frame type
#   x-order             on a stream's media type: the order of frames, as a rule for each check
#   x-codes             on a response: the error codes of that status
#   x-near-misses       on a request schema: wrong values or fields that are always sent
#   x-case-insensitive  on an enum: any letter case is valid
#   x-sample            on a request field: the value to send by default
#   x-sample-format     on a request field: the format in which to generate a value
#   x-length-limit      on v2's question: the most characters that are answered
#   x-expected          on a response schema: fields whose absence warns
#   x-kinds             on a reference's field: the kinds of reference that may have it
#   x-reference         on v2's references: the schema of one reference
overlay: 1.0.0
info:
  title: The prose of Vera's chat API
  version: 1.0.0
actions:
  # Requests

  - target: $.components.schemas.AgentChatRequest
    description: A v3 body has no other fields.
    update:
      additionalProperties: false
      x-near-misses:
        - threadId: 0b9f6c1e-52d7-4c43-8a55-6f1d2e7b9c30
        - Tools: []
        - metadata: { source: s, thread_id: t, message_id: m, user_id: u, timestamp: "2026-01-05T09:30:00Z" }
        - context: An earlier conversation.
        - model: default
        - messages: [{ role: user, content: Hello }]
        - temperature: 0
        - user: null
        - _debug: false
        - constructor: {}

  - target: $.components.schemas['AgentChatRequest','ChatRequest'].properties.question
    description: A question that needs no tool.
    update:
      x-sample: Which treatment is recommended first for an adult with hypertension?

  - target: $.components.schemas.ChatRequest.properties.question
    description: Past this length a v2 question is refused, though not with a 400.
    update:
      x-length-limit: 200000

  - target: $.components.schemas.AgentChatRequest.properties.country
    description: The letter case of a country is free.
    update:
      x-case-insensitive: true
      x-near-misses: [US, de, FRA, fr-FR, "FR,IT", "FR "]

  - target: $.components.schemas.AgentToolId
    description: Reserved and unreleased tools are no switches; how each real one shows in an answer.
    update:
      x-near-misses:
        [
          retrieve,
          stop,
          figure,
          clinicalTrials,
          decisionPathway,
          slideDeck,
          prior_auth,
          "*",
          " drug",
          constructor,
        ]
      x-tools:
        drug:
          question: Which oral dose of the drug amoxicillin does an adult with pneumonia usually take?
          reference: drug
        medcalc:
          # Two real scores and one that does not exist, for a second call and for one that finds no calculator.
          question: >-
            Calculate the CHA2DS2-VASc score of a woman aged 78 with HTN and diabetes, then her HAS-BLED score,
            then her Vantorre-Quill index. Try a calculator for each.
          reference: calculator
          carrier: output
        patientHandout:
          question: Please write a patient handout on looking after cellulitis at home.
          carrier: input
        priorAuth:
          question: Draft a prior-auth letter (prior authorization) asking to cover denosumab for osteoporosis.
          carrier: input

  - target: $.components.schemas.ConversationTurn.properties.role
    description: Roles of other chat APIs.
    update:
      x-near-misses: [system]

  - target: $.components.schemas.ChatMetadata.properties.timestamp
    description: Only UTC ISO 8601 is sure to be accepted.
    update:
      x-sample-format: date-time

  # The error codes of each status

  - target: $.paths['/api/chat/v3'].post.responses['403']
    update: { x-codes: [access_not_enabled, tool_not_enabled] }
  - target: $.paths['/api/chat/v3'].post.responses['404']
    update: { x-codes: [thread_not_found] }
  - target: $.paths['/api/chat/v3'].post.responses['409']
    update: { x-codes: [answer_in_progress] }
  - target: $.paths['/api/chat/v3'].post.responses['413']
    update: { x-codes: [question_too_long, conversation_too_long] }
  - target: $.paths['/api/chat/v3'].post.responses['422']
    update: { x-codes: [content_policy_stop] }
  - target: $.paths['/api/chat/v3'].post.responses['500']
    update: { x-codes: [internal_error] }

  - target: $.paths['/api/chat/v2'].post.responses['400']
    update: { x-codes: [invalid_request_body] }
  - target: $.paths['/api/chat/v2'].post.responses['413']
    update: { x-codes: [question_too_long] }
  - target: $.paths['/api/chat/v2'].post.responses['422']
    update: { x-codes: [content_policy_stop] }
  - target: $.paths['/api/chat/v2'].post.responses['500']
    update: { x-codes: [internal_error, stream_failure] }

  # v3 answers

  - target: $.components.schemas.AgentChatResponse
    description: The prose and the sample clients rely on these fields.
    update:
      required: [thread_id, answer, references]
      x-expected: [message_id, tool_outputs]

  - target: $.components.schemas.AgentToolOutput.properties.output['oneOf','anyOf']
    description: A handout matches two branches, so the payload's schema is chosen by the tool's id instead.
    remove: true

  - target: $.components.schemas['AgentToolPayloadMedcalc','AgentToolPayloadPatientHandout','AgentToolPayloadPriorAuth']
    description: Payloads are trimmed.
    update:
      additionalProperties: false

  - target: $.components.schemas.AgentToolPayloadMedcalc.properties.inputs.items
    description: A calculator's inputs are trimmed too.
    update:
      additionalProperties: false

  - target: $.components.schemas.AgentReference
    description: What a paper normally has.
    update:
      x-expected: [title, firstAuthor, journal, year, isGuideline]

  - target: $.components.schemas.AgentReference.properties['firstAuthor','journal','year','doi','isGuideline','evidenceStrength']
    description: Fields of papers alone.
    update:
      x-kinds: [paper]

  - target: $.components.schemas.AgentReference.properties.imageUrl
    description: The field of figures alone.
    update:
      x-kinds: [figure]

  - target: $.paths['/api/chat/v3'].post.responses['200'].content['text/event-stream']
    description: The frames of the AI SDK's UI message stream v1, and Vera's two data frames.
    update:
      x-frames:
        start: { properties: { messageId: &string { type: string }, messageMetadata: {} } }
        finish: { properties: { finishReason: *string, messageMetadata: {} } }
        message-metadata: { required: [messageMetadata], properties: { messageMetadata: {} } }
        start-step: &bare { properties: {} }
        finish-step: { properties: { runningToolResults: {}, lateToolCallIds: {} } }
        reset-step: *bare
        text-start: &part { required: [id], properties: { id: *string, providerMetadata: {} } }
        text-delta: &delta
          required: [id, delta]
          properties: { id: *string, delta: *string, providerMetadata: {} }
        text-end: { required: [id], properties: { id: *string, providerMetadata: {}, citations: {} } }
        reasoning-start: *part
        reasoning-delta: *delta
        reasoning-end: *part
        tool-input-start:
          required: [toolCallId, toolName]
          properties:
            <<: &call
              toolCallId: *string
              providerExecuted: { type: boolean }
              dynamic: { type: boolean }
              providerMetadata: {}
              toolMetadata: {}
            toolName: *string
            title: *string
            inputEncoding: {}
        tool-input-delta:
          required: [toolCallId, inputTextDelta]
          properties: { toolCallId: *string, inputTextDelta: *string }
        tool-input-available:
          required: [toolCallId, toolName, input]
          properties: { <<: *call, toolName: *string, title: *string, input: {} }
        tool-input-error:
          required: [toolCallId, toolName, input, errorText]
          properties: { <<: *call, toolName: *string, title: *string, input: {}, errorText: *string }
        tool-output-available:
          required: [toolCallId, output]
          properties: { <<: *call, output: {}, preliminary: { type: boolean } }
        tool-output-error:
          required: [toolCallId, errorText]
          properties: { <<: *call, errorText: *string }
        tool-output-denied: { required: [toolCallId] }
        tool-approval-request: { required: [approvalId, toolCallId] }
        tool-approval-response: { required: [approvalId, approved] }
        source-url:
          required: [sourceId, url]
          properties: { sourceId: *string, url: *string, title: *string, providerMetadata: {} }
        source-document:
          required: [sourceId, mediaType, title]
          properties:
            { sourceId: *string, mediaType: *string, title: *string, filename: *string, providerMetadata: {} }
        file: &file
          required: [url, mediaType]
          properties: { url: *string, mediaType: *string, filename: *string, providerMetadata: {} }
        reasoning-file: *file
        custom: { required: [kind] }
        steering-message: { required: [id, parts] }
        error: { required: [errorText], properties: { errorText: *string } }
        abort: { properties: { reason: *string } }
        data-sources:
          required: [data]
          properties:
            id: *string
            transient: { type: boolean }
            data: { type: object, required: [sources], properties: { sources: { type: array } } }
        data-*:
          required: [data]
          properties: { id: *string, transient: { type: boolean }, data: {} }
      x-order:
        start-first:
          level: SHOULD
          statement: A stream has one start, before any text or tool call
          frame: { type: start, place: first, except: [data-*], once: true }
        # Vera's own example has no text-start, though the AI SDK's reader throws on that.
        text-blocks:
          level: SHOULD
          statement: Deltas of text or reasoning come between their part's start and end, within one step
          parts:
            - <<: &step { key: id, within: finish-step, undoneBy: reset-step }
              open: [text-start]
              inside: [text-delta]
              close: text-end
            - { <<: *step, open: [reasoning-start], inside: [reasoning-delta], close: reasoning-end }
        tool-order:
          level: MUST
          statement: A tool's output answers an earlier call's toolCallId
          parts:
            - &made
              key: toolCallId
              open: [tool-input-available, tool-input-start, tool-input-error]
              inside: [tool-output-available, tool-output-error, tool-output-denied]
              undoneBy: reset-step
              outlastsStep: true
        sdk-readable:
          level: SHOULD
          statement: The AI SDK's own reader gets through a stream without throwing
          parts:
            - { key: toolCallId, open: [tool-input-start], inside: [tool-input-delta], undoneBy: reset-step }
            - { <<: *made, inside: [tool-approval-request] }
        one-message:
          level: MUST
          statement: "A stream is one message: one finish, with no text after it"
          frame: { type: finish, once: true, ends: [text-delta] }
        done-last:
          level: MUST
          statement: "Every stream ends with exactly one complete data: [DONE]"
          frame: { type: "[DONE]", place: last, once: true, always: true }

  # v2 answers

  - target: $.components.schemas.VendorMetadata
    description: One more of Vera's own fields; the reference puts the references and the ids here.
    update:
      properties:
        suggested_questions: {}
      x-expected: [workflow_run_id, thread_id, message_id, references]

  - target: $.components.schemas.VendorMetadata.properties.references
    description: The fields of a cited paper, with the types of the example. Any may be null, and doi and pmid absent.
    update:
      x-reference:
        type: object
        required:
          [
            paperId,
            title,
            journal,
            firstAuthor,
            year,
            studyTypes,
            evidenceTier,
            isGuideline,
            journalTier,
            citationCount,
            citationTrend,
            isLandmark,
            isOpenAccess,
          ]
        additionalProperties: true
        properties:
          paperId: { type: [string, "null"] }
          pmid: { type: [string, "null"] }
          doi: { type: [string, "null"] }
          title: { type: [string, "null"] }
          journal: { type: [string, "null"] }
          firstAuthor: { type: [string, "null"] }
          year: { type: [number, "null"] }
          studyTypes: { type: [array, "null"], items: *string }
          evidenceTier: { type: [number, "null"] }
          isGuideline: { type: [boolean, "null"] }
          journalTier: { type: [string, "null"] }
          citationCount: { type: [number, "null"] }
          citationTrend: { type: [string, "null"] }
          isLandmark: { type: [boolean, "null"] }
          isOpenAccess: { type: [boolean, "null"] }

  - target: $.paths['/api/chat/v2'].post.responses['200'].content['text/event-stream']
    description: The v2 events that the reference lists. It says that there are more, so all stay open.
    update:
      x-frames:
        thread-info:
          required: [threadId, messageId]
          additionalProperties: true
          properties: { threadId: *string, messageId: *string }
        workflow-run-id:
          required: [workflowRunId]
          additionalProperties: true
          properties: { workflowRunId: { type: string, minLength: 1 } }
        text-start: {}
        text-delta: { required: [delta], additionalProperties: true, properties: { delta: *string } }
        text-end: {}
        data-references: {}
        data-evidence-levels: {}
        data-doi-reference-map: {}
        data-stop:
          required: [data]
          additionalProperties: true
          properties:
            data:
              type: object
              required: [code, message]
              additionalProperties: true
              properties:
                code: { type: string, enum: [content_policy_stop, question_too_long] }
                message: *string
        finish: {}
      x-order:
        thread-info-first:
          level: MUST
          statement: The first event is thread-info
          frame: { type: thread-info, place: first }
        run-id:
          level: MUST
          statement: A stream has a workflow-run-id event
          frame: { type: workflow-run-id, unlessStopped: true }
        text-blocks:
          level: MUST
          statement: Text deltas come between their text-start and text-end
          parts:
            - { key: id, keyOptional: true, open: [text-start], inside: [text-delta], close: text-end }
        finish-last:
          level: MUST
          statement: Every stream ends with exactly one finish
          frame: { type: finish, place: last, except: ["[DONE]"], once: true }
