version: v2
lint:
  use:
    - STANDARD
  except:
    # Unary calls share their response types with the stream's replies.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
    - SERVICE_SUFFIX
breaking:
  use:
    - FILE
