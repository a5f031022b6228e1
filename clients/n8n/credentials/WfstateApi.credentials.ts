import type {
  IAuthenticateGeneric,
  Icon,
  ICredentialTestRequest,
  ICredentialType,
  INodeProperties,
} from "n8n-workflow";

export class WfstateApi implements ICredentialType {
  name = "wfstateApi";

  displayName = "Wfstate API";

  icon: Icon = { light: "file:../icons/wfstate.svg", dark: "file:../icons/wfstate.dark.svg" };

  documentationUrl = "https://docs.n8n.io/integrations/community-nodes/";

  properties: INodeProperties[] = [
    {
      displayName: "URL",
      name: "url",
      type: "string",
      required: true,
      default: "",
      placeholder: "http://127.0.0.1:8787",
      description:
        "The service's address as n8n sees it. In a container, 127.0.0.1 is the container. " +
        "A file: or memory: URL works only in Python and on the command line.",
    },
    {
      displayName: "Token",
      name: "token",
      type: "string",
      typeOptions: { password: true },
      required: true,
      default: "",
      description: "It starts with wfs_",
    },
  ];

  authenticate: IAuthenticateGeneric = {
    type: "generic",
    properties: { headers: { Authorization: "=Bearer {{ $credentials.token.trim() }}" } },
  };

  test: ICredentialTestRequest = {
    request: {
      method: "POST",
      baseURL: "={{ $credentials.url.trim().replace(/([/]v1)?[/]*$/, '') }}",
      url: "/v1/tokens/current",
    },
  };
}
