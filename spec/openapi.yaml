# The structure of Vera's published OpenAPI document, unchanged, flaws included. Descriptions are ours and
# examples are left out. What only Vera's prose says is in overlay.yaml.

openapi: 3.1.0
info:
  title: Vera Health API
  version: 1.0.0
  contact: { name: Vera Health, url: https://www.verahealth.ai }
servers:
  - { url: https://www.verahealth.ai }
security:
  - apiKeyAuth: []
tags:
  - { name: v2 }
  - { name: v3 }
  - { name: v1 }
paths:
  /api/chat/v2:
    post:
      description: One question, answered by the fixed pipeline.
      tags: [v2]
      operationId: chatV2
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ChatRequest"
      responses:
        "200":
          description: The answer, streamed or whole.
          headers:
            x-thread-id:
              schema: { type: string, format: uuid }
            x-message-id:
              schema: { type: string, format: uuid }
            x-workflow-run-id:
              schema: { type: string }
          content:
            text/event-stream:
              schema: { type: string }
            application/json:
              schema:
                $ref: "#/components/schemas/ChatResponse"
        "400":
          description: Malformed or invalid body.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ChatError"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "413":
          description: Over-long question, JSON lane.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ChatError"
        "422":
          description: Refusal, JSON lane.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ChatError"
        "429":
          $ref: "#/components/responses/TooManyRequests"
        "500":
          $ref: "#/components/responses/InternalServerError"
      security:
        - apiKeyAuth: []
  /api/chat/v3:
    post:
      description: One question, answered by the agent with the tools named.
      tags: [v3]
      operationId: chatV3
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/AgentChatRequest"
      responses:
        "200":
          description: The answer, streamed or whole.
          content:
            text/event-stream:
              schema: { type: string }
            application/json:
              schema:
                $ref: "#/components/schemas/AgentChatResponse"
          headers:
            x-thread-id:
              schema: { type: string, format: uuid }
            x-vera-request-id:
              schema: { type: string }
        "400":
          description: Invalid body.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ValidationError"
        "401":
          description: No usable key.
          content:
            text/plain:
              schema: { type: string }
        "403":
          description: The key lacks v3 or a named tool.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentChatError"
        "404":
          description: Not one of this partner's threads.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentChatError"
        "409":
          description: The thread is busy.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentChatError"
        "413":
          description: Over-long question or full thread.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentChatError"
        "422":
          description: Refusal, JSON lane.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentChatError"
        "429":
          description: Throttled.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RateLimitError"
        "500":
          description: The server failed.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentChatError"
components:
  schemas:
    ChatRequest:
      description: A v2 request.
      type: object
      required: [question, metadata]
      properties:
        question: { type: string, minLength: 1 }
        context:
          oneOf:
            - { type: string }
            - type: array
              items:
                $ref: "#/components/schemas/ConversationTurn"
        metadata:
          $ref: "#/components/schemas/ChatMetadata"
        stream: { type: boolean, default: true }
    ChatResponse:
      description: A v2 answer in the JSON lane.
      type: object
      required: [answer, metadata, vendor_metadata]
      properties:
        answer: { type: string }
        metadata:
          $ref: "#/components/schemas/ChatMetadata"
        vendor_metadata:
          $ref: "#/components/schemas/VendorMetadata"
    ChatError:
      description: A v2 error, with the echo.
      type: object
      required: [error, metadata]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code:
              type: string
              enum:
                [
                  invalid_request_body,
                  unauthorized,
                  content_policy_stop,
                  question_too_long,
                  stream_failure,
                  internal_error,
                ]
            message: { type: string }
        metadata:
          oneOf:
            - $ref: "#/components/schemas/ChatMetadata"
            - { type: "null" }
    ConversationTurn:
      description: One earlier turn, as context.
      type: object
      required: [role, content]
      properties:
        role:
          type: string
          enum: [user, assistant]
        content: { type: string }
    ChatMetadata:
      description: The caller's own data, which v2 echoes.
      type: object
      required: [source, thread_id, message_id, user_id, timestamp]
      properties:
        type:
          type: string
          enum: [metadata]
        source: { type: string }
        thread_id: { type: string }
        message_id: { type: string }
        variation: { type: string }
        user_id: { type: string }
        timestamp: { type: string }
      additionalProperties: true
    VendorMetadata:
      description: What Vera adds to a v2 answer.
      type: object
      properties:
        type:
          type: string
          enum: [vendor_metadata]
        workflow_run_id: { type: string }
        thread_id: { type: string }
        message_id: { type: string }
        references:
          type: array
          items: { type: object }
        progress:
          type: object
          properties:
            steps:
              type: array
              items: { type: object }
        doi_reference_map: { type: object }
        evidence_levels:
          type: object
          additionalProperties:
            $ref: "#/components/schemas/EvidenceLevel"
        usage:
          $ref: "#/components/schemas/TokenUsage"
      additionalProperties: true
    RateLimitError:
      description: The body of a 429.
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code:
              type: string
              enum: [rate_limited]
            message: { type: string }
    Error:
      description: The flat body of a v2 500.
      type: object
      properties:
        error: { type: string }
        message: { type: string }
        details: { type: string }
    EvidenceLevel:
      description: The grading of one paper.
      type: object
      required:
        [
          schema_version,
          summary,
          study_characteristics,
          quality_assessment,
          strength_tags,
          strength_notes,
          limitations,
          overall_strength,
        ]
      properties:
        schema_version:
          type: integer
          enum: [2]
        summary: { type: string }
        study_characteristics:
          type: object
          required:
            [
              study_types,
              design_label,
              design_label_components,
              is_guideline,
              oxford_level,
              sample_size,
              follow_up_duration,
              population,
            ]
          properties:
            study_types:
              type: array
              items:
                type: string
                enum:
                  [
                    rct,
                    cohort,
                    case_control,
                    cross_sectional,
                    case_report,
                    diagnostic_accuracy,
                    systematic_review,
                    meta_analysis,
                    guideline,
                    narrative_review,
                    editorial,
                    preclinical,
                  ]
            design_label: { type: string, nullable: true }
            design_label_components:
              type: array
              items: { type: string }
            is_guideline: { type: boolean }
            oxford_level:
              type: string
              enum: [1a, 1b, 1c, 2a, 2b, 2c, 3a, 3b, "4", "5"]
            sample_size: { type: integer, nullable: true }
            follow_up_duration: { type: string, nullable: true }
            population: { type: string, nullable: true }
            design:
              type: string
              nullable: true
              deprecated: true
            multicenter:
              type: boolean
              nullable: true
              deprecated: true
            randomized:
              type: boolean
              nullable: true
              deprecated: true
        quality_assessment:
          type: object
          required: [risk_of_bias, precision, confounding_adjustment]
          properties:
            risk_of_bias:
              type: string
              enum: [Low, Moderate, High, Unknown]
            precision:
              type: string
              enum: [High, Moderate, Low, Unknown]
            confounding_adjustment:
              type: string
              enum: [Adjusted, Unadjusted, Not applicable, Unknown]
        strength_tags:
          type: array
          items:
            type: string
            enum:
              [
                adjusted_analysis,
                blinded,
                duplicate_review,
                effect_size_ci,
                evidence_based_guideline,
                external_validation,
                formal_sr_methodology,
                large_sample,
                long_followup,
                matched_controls,
                multicenter,
                prospective,
                randomized,
                registered_protocol,
                rob_assessment,
                subgroup_sensitivity,
                validated_measures,
              ]
        strength_notes:
          type: array
          items: { type: string }
        strength_factors:
          type: array
          items: { type: string }
          deprecated: true
        limitations:
          type: array
          items: { type: string }
        overall_strength:
          type: string
          enum: [Very High, High, Moderate, Low]
    TokenUsage:
      description: Tokens spent on the answer.
      type: object
      properties:
        input_tokens: { type: integer, nullable: true }
        output_tokens: { type: integer, nullable: true }
    AgentChatRequest:
      description: A v3 request.
      type: object
      required: [question]
      properties:
        question: { type: string, minLength: 1 }
        thread_id: { type: string, format: uuid }
        tools:
          type: array
          items:
            $ref: "#/components/schemas/AgentToolId"
        country:
          type: string
          enum: [FR, IT]
        stream: { type: boolean, default: true }
        suggestions: { type: boolean, default: false }
    AgentChatResponse:
      description: A v3 answer in the JSON lane.
      type: object
      properties:
        thread_id: { type: string, format: uuid }
        message_id: { type: string, format: uuid }
        answer: { type: string }
        references:
          type: array
          items:
            $ref: "#/components/schemas/AgentReference"
        tool_outputs:
          type: array
          items:
            $ref: "#/components/schemas/AgentToolOutput"
        suggestions:
          $ref: "#/components/schemas/AgentSuggestedQuestions"
    ValidationError:
      description: The flat body of a v3 400.
      type: object
      required: [error, message, code]
      properties:
        error: { type: string }
        message: { type: string }
        code:
          type: string
          enum: [VALIDATION_ERROR]
    AgentChatError:
      description: A v3 error from the route.
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code:
              type: string
              enum:
                [
                  access_not_enabled,
                  tool_not_enabled,
                  question_too_long,
                  content_policy_stop,
                  internal_error,
                  thread_not_found,
                  answer_in_progress,
                  conversation_too_long,
                ]
            message: { type: string }
    AgentToolId:
      description: The tools that a request may enable.
      type: string
      enum: [drug, medcalc, patientHandout, priorAuth]
    AgentReference:
      description: One source of a v3 answer.
      type: object
      properties:
        sourceId:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        kind:
          type: string
          enum: [paper, drug, figure, calculator]
        title: { type: string }
        firstAuthor: { type: string }
        journal: { type: string }
        year: { type: string }
        doi: { type: string }
        imageUrl: { type: string }
        isGuideline: { type: boolean }
        evidenceStrength:
          type: string
          enum: [Very High, High, Moderate, Low]
      required: [sourceId, kind]
    AgentToolOutput:
      description: A payload and the tool that made it.
      type: object
      required: [tool, output]
      properties:
        tool:
          type: string
          enum: [medcalc, patientHandout, priorAuth]
        output:
          oneOf:
            - $ref: "#/components/schemas/AgentToolPayloadMedcalc"
            - $ref: "#/components/schemas/AgentToolPayloadPatientHandout"
            - $ref: "#/components/schemas/AgentToolPayloadPriorAuth"
    AgentSuggestedQuestions:
      description: What to ask next.
      type: object
      properties:
        question_1: { type: string }
        question_2: { type: string }
        question_3: { type: string }
      required: [question_1, question_2, question_3]
    AgentToolPayloadMedcalc:
      description: A calculator's run.
      type: object
      properties:
        calcId:
          anyOf:
            - { type: string }
            - { type: "null" }
        title:
          anyOf:
            - { type: string }
            - { type: "null" }
        inputs:
          type: array
          items:
            type: object
            properties:
              label: { type: string }
              value: { type: string }
            required: [label, value]
        sourceId:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
      required: [calcId, title]
    AgentToolPayloadPatientHandout:
      description: A handout.
      type: object
      properties:
        title: { type: string }
        content: { type: string }
        language: { type: string }
      required: [title, content]
    AgentToolPayloadPriorAuth:
      description: A letter.
      type: object
      properties:
        title: { type: string }
        content: { type: string }
      required: [title, content]
  responses:
    Unauthorized:
      description: No usable key.
      content:
        text/plain:
          schema: { type: string }
    TooManyRequests:
      description: Throttled.
      headers:
        Retry-After:
          schema: { type: integer }
        RateLimit-Limit:
          schema: { type: integer }
        RateLimit-Remaining:
          schema: { type: integer }
        RateLimit-Reset:
          schema: { type: integer }
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/RateLimitError"
    InternalServerError:
      description: The server failed.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/Error"
  securitySchemes:
    apiKeyAuth:
      type: apiKey
      in: header
      name: x-api-key
