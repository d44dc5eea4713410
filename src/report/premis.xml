{% if is_first -%}
<?xml version="1.0" encoding="UTF-8"?>
<premis xmlns="http://www.loc.gov/premis/v3" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://www.loc.gov/premis/v3 https://www.loc.gov/standards/premis/v3/premis.xsd" version="3.0">
{%- endif %}
{%- for path in objects %}
  <object xsi:type="representation">
    <objectIdentifier>
      <objectIdentifierType>path</objectIdentifierType>
      <objectIdentifierValue>{{ path }}</objectIdentifierValue>
    </objectIdentifier>
  </object>
{%- endfor %}
{%- for event in events %}
  <event>
    <eventIdentifier>
      <eventIdentifierType>UUID</eventIdentifierType>
      <eventIdentifierValue>{{ event.id }}</eventIdentifierValue>
    </eventIdentifier>
    <eventType>{{ event.kind }}</eventType>
    <eventDateTime>{{ event.time }}</eventDateTime>
    <eventDetailInformation>
      <eventDetail>{{ event.detail }}</eventDetail>
    </eventDetailInformation>
    <eventOutcomeInformation>
      <eventOutcome>{{ event.outcome }}</eventOutcome>
      {%- for note in event.notes %}
      <eventOutcomeDetail>
        <eventOutcomeDetailNote>{{ note }}</eventOutcomeDetailNote>
      </eventOutcomeDetail>
      {%- endfor %}
    </eventOutcomeInformation>
    {%- for agent, role in [(event.tool, "executing program"), (event.person, "implementer")] %}
    <linkingAgentIdentifier>
      <linkingAgentIdentifierType>local</linkingAgentIdentifierType>
      <linkingAgentIdentifierValue>{{ agent }}</linkingAgentIdentifierValue>
      <linkingAgentRole>{{ role }}</linkingAgentRole>
    </linkingAgentIdentifier>
    {%- endfor %}
    {%- for link in event.objects %}
    <linkingObjectIdentifier>
      <linkingObjectIdentifierType>path</linkingObjectIdentifierType>
      <linkingObjectIdentifierValue>{{ link.path }}</linkingObjectIdentifierValue>
      <linkingObjectRole>{{ link.role }}</linkingObjectRole>
    </linkingObjectIdentifier>
    {%- endfor %}
  </event>
{%- endfor %}
{%- for agents, kind in [(tools, "software"), (people, "person")] %}
{%- for agent in agents %}
  <agent>
    <agentIdentifier>
      <agentIdentifierType>local</agentIdentifierType>
      <agentIdentifierValue>{{ agent }}</agentIdentifierValue>
    </agentIdentifier>
    <agentName>{{ agent }}</agentName>
    <agentType>{{ kind }}</agentType>
  </agent>
{%- endfor %}
{%- endfor %}
{%- if is_last %}
</premis>
{%- endif %}
